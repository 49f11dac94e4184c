// Reads the columns that page_column.c writes. A column is JSON, or else numbers:
//
//   graph           JSON: a GraphData
//   box-drops       for each box but the root: how many rows it lies below the top of the box before it
//   box-labels      for the same: its label, recalled in the context of its parent's
//   health          JSON: a HealthData
//
// Then, for a comparison:
//
//   diff            JSON: a DiffData
//   before, after   weights: each box's own
//
// Or else:
//
//   sources         JSON: a SourceData
//   lines           pairs of a file and a line number
//   spots           where samples were taken: the real function's label and 1 + a line or 0; then the same for
//                   the program's call of the library that they are in
//   ending-boxes    an ending is the top of a stack and a spot; for each, the step from the last one's box
//   ending-spots    for the same: its spot, recalled in the context of its box's label
//   timeline        JSON: a TimelineData
//   runs            0 starts a thread; any other number is how many cells it has in a slice, and is followed
//                   by the step from its last slice
//   cell-endings    for each cell, the step from the last ending of its run
//   cell            weights: each cell's

/**
 * @typedef {object} GraphData
 * @property {boolean} isClock Periods are nanoseconds.
 * @property {[name: string, binary: string, kind: string, brief?: string][]} labels The first is the root's.
 *
 * @typedef {object} HealthData
 * @property {number} lost
 * @property {number} unwound
 * @property {number} whole Of the stacks that were unwound.
 * @property {[what: string, remedy: string][]} faults
 * @property {[what: string, remedy: string][]} remarks
 * @property {[name: string, value: string][]} facts
 *
 * @typedef {object} DiffData
 * @property {[before: number, after: number]} runs
 * @property {boolean} isJudged There are runs enough to tell noise.
 * @property {[name: string, colour: string][]} shades
 * @property {number} same The shade of what did not change.
 * @property {number[]} changes For each box: its shade, and in thousandths its net change and its spread
 *     before and after.
 *
 * @typedef {object} SourceData
 * @property {boolean} isQuoted
 * @property {[path: string, problem: string][]} files
 * @property {[file: number, number: number, text: string][]} quotations In order.
 *
 * @typedef {object} TimelineData
 * @property {number} width Of a slice, in nanoseconds.
 * @property {number} slices
 * @property {string} [start] Of the first slice on the recording's clock, if --time would select the same.
 * @property {[name: string, pid: number, tid: number, machine: number][]} threads
 *
 * @typedef {{counts: Float64Array, periods: Float64Array}} Weights
 */

class NumberReader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
		/** @type {number[][]} */
		this.known = [];
	}

	get isDone() {
		return this.at >= this.bytes.length;
	}

	next() {
		let byte = this.bytes[this.at++];
		let number = byte & 127;
		for (let scale = 128; byte > 127; scale *= 128) {
			byte = this.bytes[this.at++];
			number += (byte & 127) * scale;
		}
		return number;
	}

	/**
	 * The other end of page_column_recall.
	 * @param {number} context
	 */
	recall(context) {
		if (!this.known[context]) this.known[context] = [];
		const known = this.known[context];
		return known[(this.next() || known.push(this.next())) - 1];
	}
}

/** @param {string} base64 */
async function inflate(base64) {
	const letters = atob(base64);
	const packed = new Uint8Array(letters.length);
	for (let at = 0; at < packed.length; at++) packed[at] = letters.charCodeAt(at);
	// The types of tsc 4.8 lack it.
	const inflater = new /** @type {any} */ (window).DecompressionStream("deflate");
	const stream = /** @type {ReadableStream} */ (new Response(packed).body).pipeThrough(inflater);
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Columns {
	/** @param {Map<string | undefined, Uint8Array>} bytes */
	constructor(bytes) {
		this.bytes = bytes;
	}

	static async load() {
		const holders = [...document.scripts].filter(({ dataset }) => dataset.column);
		const bytes = await Promise.all(holders.map(({ text }) => inflate(text)));
		return new Columns(new Map(holders.map(({ dataset }, at) => [dataset.column, bytes[at]])));
	}

	/** @param {string} name */
	has(name) {
		return this.bytes.has(name);
	}

	/** @param {string} name */
	reader(name) {
		const bytes = this.bytes.get(name);
		if (!bytes) throw new Error(`it has no column "${name}"`);
		return new NumberReader(bytes);
	}

	/** @param {string} name */
	json(name) {
		return JSON.parse(new TextDecoder().decode(this.reader(name).bytes));
	}

	/** @param {string} name */
	numbers(name) {
		const reader = this.reader(name);
		const numbers = new Float64Array(reader.bytes.length);
		let count = 0;
		while (!reader.isDone) numbers[count++] = reader.next();
		return numbers.subarray(0, count);
	}

	/**
	 * The other end of page_weights_add.
	 * @param {string} name
	 * @returns {Weights}
	 */
	weights(name) {
		const counts = this.numbers(`${name}-counts`);
		const stored = this.reader(`${name}-periods`);
		const periods = new Float64Array(counts.length);
		for (let at = 0, usual = 0; at < counts.length; at++) {
			const number = stored.next();
			periods[at] = number ? number - 1 : counts[at] * usual;
			if (number && counts[at]) usual = Math.floor(periods[at] / counts[at]);
		}
		return { counts, periods };
	}
}
