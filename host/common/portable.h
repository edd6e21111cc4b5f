/* Elementary functions and random numbers for generated inputs. They use only exactly rounded IEEE operations, so
 * their bits are the same on every machine; libm's are not. Compile with -ffp-contract=off. Good to about 1e-9. */
#ifndef COLPHYS_PORTABLE_H
#define COLPHYS_PORTABLE_H

#include <math.h>
#include <stdint.h>

#define PORTABLE_LN2 0.6931471805599453
#define PORTABLE_PI 3.141592653589793

static inline double portable_exp(double x)
{
    double twos = floor(x / PORTABLE_LN2 + 0.5), rest = x - twos * PORTABLE_LN2, sum = 1;
    for (int n = 9; n > 0; n--)
        sum = 1 + sum * (rest / n);
    return ldexp(sum, (int)twos);
}

static inline double portable_log(double x)
{
    int twos;
    double mantissa = frexp(x, &twos), z = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (int n = 19; n > 0; n -= 2)
        sum = 1.0 / n + sum * z * z;
    return 2 * z * sum + twos * PORTABLE_LN2;
}

static inline double portable_pow(double x, double y)
{
    return portable_exp(y * portable_log(x));
}

static inline double sin_degrees(double angle)
{
    double x = (angle - 360 * floor(angle / 360 + 0.5)) * PORTABLE_PI / 180, sum = 1;
    for (int n = 22; n > 0; n -= 2)
        sum = 1 - sum * x * x / (n * (n + 1));
    return x * sum;
}

static inline double cos_degrees(double angle)
{
    return sin_degrees(angle + 90);
}

/* SplitMix64 (Steele et al. 2014). */
static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Draw once in a statement: C leaves the order of two calls in one expression to the compiler. */
static inline double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * (double)(random_bits(state) >> 11) * 0x1p-53;
}

/* Fills `order` with 0 to period - 1, over and over, and shuffles it. */
static inline void random_order(int64_t *order, int64_t count, int64_t period, uint64_t seed)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t other = (int64_t)(random_bits(&seed) % (uint64_t)(i + 1));
        order[i] = other == i ? 0 : order[other];
        order[other] = i % period;
    }
}

#endif
