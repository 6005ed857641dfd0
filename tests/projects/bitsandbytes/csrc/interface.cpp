extern "C" int blocks_for(int count, int size) { return (count + size - 1) / size; }
