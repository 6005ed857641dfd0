#include "probe.h"

template <typename T, std::enable_if_t<!std::is_const_v<T>, int>>
T twice(T value) {
  return 2 * value;
}

template int twice(int);
