// The timeline, in which the reader chooses a range of time and some threads.

/** In pixels. */
const TICK_ROOM = 90;
const SHORTEST_DRAG = 3;
const LANES_IN_VIEW = 5.5;
/** How many presses of a key cross the whole recording. */
const KEY_STEPS = 20;
const FUNCTIONS_IN_A_TIP = 3;

class Timeline {
	/**
	 * @param {Page} page
	 * @param {TimedProfile} profile
	 */
	constructor(page, profile) {
		this.page = page;
		this.profile = profile;
		this.samples = profile.samples;
		this.span = this.samples.slices * this.samples.sliceWidth;
		this.sampleSpan = profile.isClock ? profile.sums.period / (profile.sums.count || 1) : 0;
		this.lanes = makeLanes(profile);
		/** @type {Charts | undefined} */
		this.charts = undefined;
		/** @type {List<Lane>} */
		this.list = new List(element("lanes"), (lane) => this.render(lane));
		this.list.current = this.lanes[0];
		this.listLanes();
		this.listenToPointer();
		this.listenToKeys();
	}

	listLanes() {
		const lanes = this.lanes.flatMap((lane) => (lane.isOpen ? [lane, ...lane.members] : lane));
		// The reader may pull it further open.
		const { body } = this.list;
		body.style.maxHeight = `min(50vh, ${lanes.length * LIST_ROW}px)`;
		if (!body.style.height) body.style.height = `${LANES_IN_VIEW * LIST_ROW}px`;
		body.classList.toggle("long", lanes.length > LANES_IN_VIEW);
		this.list.show(lanes);
	}

	listenToPointer() {
		const { body } = this.list;
		for (const area of [body, element("axis")]) {
			area.addEventListener("pointerdown", (event) => {
				const { left, right } = element("axis").getBoundingClientRect();
				if (!event.button && event.clientX >= left && event.clientX <= right) this.drag(area, event);
			});
		}
		// The view keeps the keys.
		element("axis").addEventListener("mousedown", (event) => event.preventDefault());
		body.addEventListener("mousemove", (event) => this.hover(event));
		body.addEventListener("mouseleave", hideTip);
		body.addEventListener("click", (event) => {
			const lane = this.list.itemUnder(event);
			const target = /** @type {Element} */ (event.target);
			if (!lane || !target.closest(".thread")) return;
			this.list.current = lane;
			if (target.closest(".twist") && lane.members.length) this.fold(lane);
			else this.pick(lane, event.shiftKey || event.ctrlKey || event.metaKey);
		});
	}

	listenToKeys() {
		/** @param {(lane: Lane) => void} act */
		const onLane = (act) => () => this.list.current && act(this.list.current);
		onKeys(this.list.body, {
			ArrowLeft: () => this.slide(-1),
			ArrowRight: () => this.slide(1),
			"Shift+ArrowLeft": () => this.stretch(-1),
			"Shift+ArrowRight": () => this.stretch(1),
			Enter: onLane((lane) => this.pick(lane, false)),
			" ": onLane((lane) => this.pick(lane, true)),
			e: onLane((lane) => this.fold(lane)),
		});
	}

	/** @param {number} x In the window. */
	sliceAt(x) {
		const { left, width } = element("axis").getBoundingClientRect();
		return Math.floor(((x - left) / width) * this.samples.slices);
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const { charts, samples, profile } = this;
		const [lane, slice] = [this.list.itemUnder(event), this.sliceAt(event.clientX)];
		hideTip();
		if (!charts || !lane || event.buttons || slice < 0 || slice >= samples.slices) return;
		const functions = charts.functionsAt(lane, Math.floor(slice / charts.slicesABar));
		const whole = functions.reduce((sum, [, period]) => sum + period, 0);
		const lines = functions
			.slice(0, FUNCTIONS_IN_A_TIP)
			.map(([label, period]) =>
				make(
					"div",
					"cost",
					make("span", "", `${Math.round((100 * period) / (whole || 1))}%`),
					nameOf(profile.labels[label]),
				),
			);
		const when = moment(slice * samples.sliceWidth, this.span, samples.sliceWidth);
		const heading = `${lane.name} at ${when}${lines.length ? "" : ": no samples"}`;
		showTip(
			[heading, ...lines, make("div", "faint", "Drag to select a range of time")],
			event.clientX,
			event.clientY,
		);
	}

	/**
	 * A click without a drag takes all the time again.
	 * @param {HTMLElement} area
	 * @param {PointerEvent} start
	 */
	drag(area, start) {
		const { slices } = this.samples;
		/** @param {PointerEvent} event */
		const follow = ({ clientX }) => {
			const ends = [start.clientX, clientX].map((x) => clamp(this.sliceAt(x), 0, slices - 1));
			if (Math.abs(clientX - start.clientX) < SHORTEST_DRAG) this.profile.choose({ from: 0, to: slices });
			else this.profile.choose({ from: Math.min(...ends), to: Math.max(...ends) + 1 });
		};
		hideTip();
		area.setPointerCapture(start.pointerId);
		area.onpointermove = area.onpointerup = follow;
		area.onlostpointercapture = () => {
			area.onpointermove = area.onpointerup = null;
		};
	}

	get keyStep() {
		return Math.ceil(this.samples.slices / KEY_STEPS);
	}

	/** @param {number} direction The first press selects one step, at the end that it comes from. */
	slide(direction) {
		const { choice, hasTimeRange } = this.profile;
		const size = hasTimeRange ? choice.to - choice.from : this.keyStep;
		const wanted = hasTimeRange ? choice.from + direction * this.keyStep : -direction * Infinity;
		const from = clamp(wanted, 0, this.samples.slices - size);
		this.profile.choose({ from, to: from + size });
	}

	/** @param {number} direction */
	stretch(direction) {
		const { from, to } = this.profile.choice;
		const wanted = to + direction * this.keyStep;
		this.profile.choose({ to: Math.min(wanted > from ? wanted : Math.ceil((from + to) / 2), this.samples.slices) });
	}

	/** @param {Lane} lane */
	isChosen(lane) {
		return lane.threads.every((thread) => this.profile.choice.threads.has(thread));
	}

	/**
	 * @param {Lane} lane
	 * @param {boolean} keepsOthers
	 */
	pick(lane, keepsOthers) {
		const before = this.profile.choice.threads;
		const drops = this.isChosen(lane) && (keepsOthers || before.size === lane.threads.length);
		const threads = new Set(keepsOthers ? before : []);
		for (const thread of lane.threads) threads[drops ? "delete" : "add"](thread);
		this.profile.choose({ threads: threads.size < this.samples.threads.length ? threads : new Set() });
	}

	/** @param {Lane} lane */
	fold(lane) {
		lane.isOpen = !lane.isOpen;
		this.listLanes();
	}

	/** @param {Lane} lane */
	render(lane) {
		const { threads } = this.profile.choice;
		const twist = make("span", "twist", !lane.members.length ? "" : lane.isOpen ? "▾" : "▸");
		const share = make("span", "figure", `${((100 * lane.period) / (this.samples.period || 1)).toFixed(1)}%`);
		const thread = make(
			"div",
			"thread",
			twist,
			make("span", "name", lane.name),
			make("small", "", lane.detail),
			share,
		);
		thread.title = `${lane.name} ${lane.detail}: ${this.profile.amount(lane.period)}`;
		const row = make("div", "lane", thread, make("div", "track", this.charts?.of(lane) ?? ""));
		row.classList.toggle("member", lane.isMember);
		row.classList.toggle("aside", threads.size > 0 && !lane.threads.some((each) => threads.has(each)));
		row.setAttribute("aria-selected", String(this.isChosen(lane)));
		if (lane.members.length) row.setAttribute("aria-expanded", String(lane.isOpen));
		return row;
	}

	/** @param {number} width */
	drawAxis(width) {
		const least = Math.max(1, (this.span * TICK_ROOM) / width);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
		const ticks = [];
		for (let time = 0; time < this.span * (1 - TICK_ROOM / 2 / width); time += step) {
			const tick = make("span", "", moment(time, this.span, step));
			tick.style.left = percent(time, this.span);
			ticks.push(tick);
		}
		fill(element("axis"), this.samples.slices > 1 ? ticks : [make("span", "", "The samples have no times")]);
	}

	describeChoice() {
		const { choice, hasTimeRange, sums } = this.profile;
		const { sliceWidth, threads, period } = this.samples;
		const ends = [choice.from, choice.to].map((slice) => moment(slice * sliceWidth, this.span, sliceWidth));
		const [first] = [...choice.threads].map((thread) => `${threads[thread].name} ${threads[thread].tid}`);
		const parts = [
			hasTimeRange ? ends.join(" to ") : "",
			choice.threads.size > 1 ? counted(choice.threads.size, "thread") : first,
			`${counted(sums.count, "sample")}, ${percent(sums.period, period)} of all`,
		];
		return parts.filter(Boolean).join(" · ");
	}

	update() {
		const { profile, charts, page, samples } = this;
		const width = element("axis").clientWidth;
		if (charts?.width !== width || charts.matches !== profile.matches || charts.palette !== page.palette) {
			this.charts = new Charts(profile, page.palette, width, this.sampleSpan);
			this.drawAxis(width);
		}
		const timeline = element("timeline");
		timeline.classList.toggle("ranged", profile.hasTimeRange);
		timeline.style.setProperty("--from", percent(profile.choice.from, samples.slices));
		timeline.style.setProperty("--to", percent(profile.choice.to, samples.slices));
		element("choice").hidden = !profile.isNarrowed;
		element("choice-text").textContent = profile.isNarrowed ? this.describeChoice() : "";
		element("choice-option").textContent = profile.hasTimeRange ? samples.timeOption(profile.choice) : "";
		this.list.draw();
	}
}
