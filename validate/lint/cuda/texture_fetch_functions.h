/* Lets clang-tidy 14 read CUDA 12 and later. It includes a header of this name, which they have dropped, and it lacks
 * what follows. __noinline__ is empty because the C++ library uses that word inside attributes. */
#define __noinline__
template <typename A, typename B> __host__ decltype(A() + B()) min(A, B);
template <typename A, typename B> __host__ decltype(A() + B()) max(A, B);
