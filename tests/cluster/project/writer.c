#include <stdio.h>

int main(void) { return puts("#define WRITTEN 7") < 0; }
