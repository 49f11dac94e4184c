/* Writes once to a page of a variable that is in the file, and that nothing has touched before. */

volatile char table[0x8000] = { 1 };

int main(void)
{
	table[0x4000] = 1;
	return 0;
}
