/* C++ and Rust names. Each is given with the declaration that it was mangled from. */
#include "binary/demangle.h"
#include "support/check.h"

static void assert_demangled(const char *mangled, const char *expected)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_char(&text, '>');
	demangle(mangled, &text);
	assert_int_equal(*text_string(&text), '>');
	assert_string_equal(text_string(&text) + 1, expected);
}

TEST(cxx_names_keep_their_parameters)
{
	assert_demangled("_ZNK4wick5Queue4sizeEv", "wick::Queue::size() const");
	assert_demangled("_ZNSt6vectorIiSaIiEE9push_backERKi",
			 "std::vector<int, std::allocator<int> >::push_back(int const&)");
	assert_demangled("_ZN12_GLOBAL__N_14workEi.cold", "(anonymous namespace)::work(int) [clone .cold]");
	assert_demangled("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const");
	assert_demangled("_ZN4wick17hash_of_the_wholeEv", "wick::hash_of_the_whole()");
}

TEST(legacy_rust_names_lose_their_hash)
{
	assert_demangled("_ZN4wick4sort5merge17h0123456789abcdefE", "wick::sort::merge");
	assert_demangled("_ZN4wick14Queue$LT$T$GT$4push17h0123456789abcdefE", "wick::Queue<T>::push");
	assert_demangled("_ZN4wick3run28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.123",
			 "wick::run::{{closure}}");
}

TEST(v0_rust_names_keep_their_type_arguments)
{
	assert_demangled("_RNvNtCs1234_4wick4sort5merge", "wick::sort::merge");
	assert_demangled("_RINvCs1234_4wick4swapTmRShEE", "wick::swap::<(u32, &[u8])>");
	assert_demangled("_RNCNvCs1234_4wick3run0.llvm.123", "wick::run::{closure#0}");
}

TEST(a_name_that_would_be_huge_stays_mangled)
{
	AUTO(text_release) struct text name = { 0 };
	text_add_string(&name, "_Z1f1AIiiE");
	/* Each parameter is a pair of the one before it. */
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		text_format(&name, "S_IS%c_S%c_E", *id, *id);
	assert_demangled(text_string(&name), text_string(&name));
}

TEST(a_name_that_would_take_for_ever_stays_mangled)
{
	static const char *const names[] = { "_RNvMIC1aFGzzzzzzzzzz_EuEh1b",
					     "_RNvC1a1bIC1aDGzzzzzzzzzz_EL_E" };
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_demangled(names[i], names[i]);
	assert_demangled("_RNvCsaFGxyz12_4wick12CFGBuilder_x", "wick::CFGBuilder_x");
	assert_demangled("_RINvC4wick3runFG_RL0_hEuE", "wick::run::<for<'a> fn(&'a u8)>");
}

TEST(a_name_that_nests_without_end_stays_mangled)
{
	static const char *const parts[][3] = { { "_Z1f", "P", "i" }, { "_RIC1a", "R", "hE" } };
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		AUTO(text_release) struct text name = { 0 };
		text_add_string(&name, parts[i][0]);
		text_add_repeated(&name, *parts[i][1], MIB(1));
		text_add_string(&name, parts[i][2]);
		assert_demangled(text_string(&name), text_string(&name));
	}
}

TEST(other_names_stay_as_they_are)
{
	static const char *const names[] = { "",   "main", "i",	       "_Z",
					     "_R", "_Run", "_ZN4wick", "_RNvNtCs1234_4wick4sort" };
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_demangled(names[i], names[i]);
}

RUN_TESTS(CASE(a_name_that_would_take_for_ever_stays_mangled),
	  CASE(a_name_that_nests_without_end_stays_mangled), CASE(a_name_that_would_be_huge_stays_mangled),
	  CASE(cxx_names_keep_their_parameters), CASE(legacy_rust_names_lose_their_hash),
	  CASE(v0_rust_names_keep_their_type_arguments), CASE(other_names_stay_as_they_are))
