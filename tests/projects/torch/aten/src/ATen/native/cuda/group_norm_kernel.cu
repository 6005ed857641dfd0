void backward(int N) { if (N <= 128) {} }
