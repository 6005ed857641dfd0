#define BASE 39
