#include "shared.h"

#define LEAKED
#undef REMOVED
#undef REDEFINED
#define REDEFINED 1
int overloaded(int);
int defined_later(int);
template <> struct Trait<int> {
  static int special() { return 1; }
};
