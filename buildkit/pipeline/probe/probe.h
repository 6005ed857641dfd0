#include <type_traits>

// Compilers disagree on how to mangle a template parameter of this kind, and PyTorch has many. Defined in
// the host file and called from the HIP file, it makes such a mismatch fail the link now, not in hours.
template <typename T, std::enable_if_t<!std::is_const_v<T>, int> = 0>
T twice(T value);
