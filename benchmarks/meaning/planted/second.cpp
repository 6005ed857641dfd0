#include "shared.h"

int overloaded(long), elsewhere(long), defined_later(long), innocent(int);

int second() {
#if defined(LEAKED) && !defined(REMOVED)
  innocent(REDEFINED);
#endif
  return overloaded(0) + elsewhere(0) + defined_later(0) + through_template<int>() + innocent(0);
}

int defined_later(int) { return 0; }
