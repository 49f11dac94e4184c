// A rule engine that compiles each rule to a function of its own, and keeps replacing them.
// usage: node rules.js MILLISECONDS_OF_CPU_TIME FILE_FOR_THE_PID
const RULES = 2000;
require("node:fs").writeFileSync(process.argv[3], String(process.pid));

function compile(number) {
	const body = `let sum = ${number};
		for (let i = 0; i < ${20 + (number % 200)}; i++) sum = (sum * 31 + row.values[i & 15]) | 0;
		return depth ? sum ^ rules[(sum >>> 8) % ${RULES}](row, depth - 1, rules) : sum;`;
	return new Function(`return function rule${number}(row, depth, rules) { ${body} }`)();
}

const rules = Array.from({ length: RULES }, (_, number) => compile(number));
const row = { values: Array.from({ length: 16 }, (_, i) => i) };
for (let round = 0; round < 100 || process.cpuUsage().user < 1000 * Number(process.argv[2]); round++) {
	for (let i = 0; i < 100; i++) row.values[i & 15] = rules[(round + i) % RULES](row, 8, rules) & 0xffff;
	if (round % 4 === 0) rules[round % RULES] = compile(RULES + round);
}
