/* Built with and without optimisation, to have different code at one address. */
unsigned collatz(unsigned n)
{
	unsigned steps = 0;
	for (; n != 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return steps;
}
