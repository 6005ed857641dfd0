auto renorm(Tensor indices) { return std::get<0>(indices.sort()); }
