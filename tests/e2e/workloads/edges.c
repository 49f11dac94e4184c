/*
 * Two entries of a frame-pointer chain that are each the first byte of a function: one is the return
 * address of a call that ends the function before, and the other is a mere pointer. The functions must
 * be laid out in this order, without padding.
 */
#include "burn.h"

typedef void function(void);
function work, ends_in_call, ends_in_return, pointed_at;

NOT_INLINED void work(void)
{
	function *volatile *return_address = (function *volatile *)__builtin_frame_address(0) + 1;
	function *real = *return_address;
	*return_address = pointed_at;
	burn(100);
	*return_address = real;
}

static NOT_INLINED _Noreturn void never_returns(void)
{
	work();
	_Exit(0);
}

NOT_INLINED void ends_in_call(void)
{
	never_returns();
}

NOT_INLINED void ends_in_return(void)
{
}

NOT_INLINED void pointed_at(void)
{
	spin();
}

int main(void)
{
	ends_in_call();
}
