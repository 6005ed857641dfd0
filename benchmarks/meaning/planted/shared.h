#pragma once

#define REDEFINED 0
#define REMOVED

namespace library {
int elsewhere(int);
}
template <class T> struct Trait {
  static int special() { return 0; }
};
template <class T> int through_template() { return Trait<T>::special(); }
