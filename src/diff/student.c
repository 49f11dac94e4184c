#include "diff/student.h"

#include <math.h>

enum {
	MAX_TERMS = 1000,
	HALVINGS = 40
};
#define PRECISION 1e-13

static double log_gamma(double x)
{
	int sign;
	return lgamma_r(x, &sign);
}

/*
 * The regularised incomplete beta function as a continued fraction, evaluated forwards by Lentz's method.
 * It converges quickly where x is below (a + 1) / (a + b + 2).
 */
static double beta_fraction(double a, double b, double x)
{
	double fraction = 1, upper = 1, lower = 0;
	for (int term = 1; term < MAX_TERMS; term++) {
		double half = floor(term / 2.0);
		double factor = term % 2 ? -(a + half) * (a + b + half) : half * (b - half);
		factor *= x / ((a + term - 1) * (a + term));
		upper = 1 + factor / upper;
		lower = 1 / (1 + factor * lower);
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < PRECISION)
			break;
	}
	return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) / a /
	       fraction;
}

double student_tail(double t, double freedom)
{
	double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t);
	if (x >= 1 || x <= 0)
		return x;
	return x < (a + 1) / (a + b + 2) ? beta_fraction(a, b, x) : 1 - beta_fraction(b, a, 1 - x);
}

double student_limit(double chance, double freedom)
{
	/* With one degree of freedom, whose tails are the longest, the limit is below 1 / chance. */
	double low = 1e-6, high = 1 / chance;
	for (int i = 0; i < HALVINGS; i++) {
		double middle = sqrt(low * high);
		*(student_tail(middle, freedom) > chance ? &low : &high) = middle;
	}
	return high;
}
