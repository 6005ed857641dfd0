extern "C" int world_size() { return 1; }
