/* Whose function it is, by names from real programs. */
#include "flame/own_code.h"

#include "support/check.h"

static bool is_standard(const char *name)
{
	return label_is_standard(&(struct label){ name, "program", LABEL_USER });
}

TEST(standard_libraries)
{
	static const char *const names[] = {
		"void std::sort<Row*>(Row*, Row*)",
		"__rustc::__rdl_alloc",
		"<T as alloc::slice::<impl [T]>::to_vec_in::ConvertVec>::to_vec",
		"<u8 as <[_]>::to_vec_in::ConvertVec>::to_vec",
		"<*const u8>::copy_to_nonoverlapping",
		"<[server::Row]>::to_vec",
		"<&std::fs::File as std::io::Write>::write",
		"<hashbrown::map::HashMap<u32, server::Row>>::insert",
		"runtime/internal/syscall.Syscall6",
		"os.(*File).Write",
		"regexp/syntax.(*compiler).compile",
		"encoding/json.Marshal",
		"database/sql.(*Rows).Scan",
		"image/png.Encode",
		"countbody",
		"type:.eq.main.Key",
		"__udivti3",
		"slices.Sort[go.shape.[]int]",
	};
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_true(is_standard(names[i]));
}

TEST(the_program_s_own)
{
	static const char *const names[] = {
		"std::vector<int> parse<long>(std::string)",
		"<server::Stats as core::clone::Clone>::clone",
		"<u32 as server::Encode>::encode",
		"<[u8] as server::Encode>::encode",
		"<server::Stats>::snapshot",
		"main.(*Set).Add",
		"timeout.Wait",
		"shop/internal/cart.Total",
		"sort",
		"log.part.0",
		"time.cold",
		"database.Open",
		"body",
	};
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_false(is_standard(names[i]));
}

RUN_TESTS(CASE(standard_libraries), CASE(the_program_s_own))
