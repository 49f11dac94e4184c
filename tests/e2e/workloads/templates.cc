// Spends its time in a member of a class template, which is inlined into another.
#include "burn.h"

namespace shapes
{
template <typename Number, int Sides> struct Polygon {
	__attribute__((always_inline)) Number measure(Number length) const
	{
		burn(length);
		return length * Sides;
	}

	NOT_INLINED Number operator()(Number length) const
	{
		return measure(length) + 1;
	}
};
} // namespace shapes

int main(int argc, char **argv)
{
#ifdef TWINS
	shapes::Polygon<long, 4>()(number(argv[1]));
#endif
	return argc != 2 || !shapes::Polygon<long, 3>()(number(argv[1]));
}
