// The page as a whole: its tabs, search, theme and keys. The scripts share one scope, and this one comes last.

/** @typedef {{update: () => void, focus: () => void}} View */

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} isDark */
function setTheme(isDark) {
	document.documentElement.dataset.theme = isDark ? "dark" : "light";
}

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.palette = new Palette();
		this.searchField = /** @type {HTMLInputElement} */ (element("search"));
		this.help = /** @type {HTMLDialogElement} */ (element("help"));
		this.isStale = false;
		document.body.className = profile instanceof ComparedProfile ? "compared" : "timed";
		this.flame = new GraphView(this, element("flame"), false);
		/** @type {Map<string, View>} By the ids of their panels. */
		this.views = new Map([["flame", this.flame]]);
		if (profile instanceof TimedProfile) {
			this.timeline = new Timeline(this, profile);
			this.inverted = new GraphView(this, element("inverted"), true);
			this.functions = new FunctionView(this, profile);
			this.lines = new LineView(this, profile);
			this.views.set("inverted", this.inverted).set("functions", this.functions).set("lines", this.lines);
		}
		this.views.set("health", new HealthView(profile));
		this.shown = "flame";
		drawLegend(profile, this.palette);
		// A browser may fill in the search again when the page is reloaded.
		profile.search(this.searchField.value);
		profile.onChange = () => this.updateSoon();
		this.listenToControls();
		this.listenToKeys();
		this.show("flame");
		this.listenToSize();
	}

	listenToControls() {
		const { profile, searchField } = this;
		const actions = {
			reset: () => this.graph?.zoom(this.graph.root),
			explain: () => this.showFunction(this.graph?.zoomed.label ?? 0),
			side: () => this.switchSides(),
			"choose-all": () => this.chooseAll(),
			theme: () => this.switchTheme(),
			"show-help": () => this.help.showModal(),
			warning: () => this.show("health"),
		};
		for (const [id, action] of Object.entries(actions)) element(id).addEventListener("click", action);
		// These may vanish when they are used.
		element("tools").addEventListener("click", () => this.views.get(this.shown)?.focus());
		for (const id of this.views.keys()) element(`${id}-tab`).addEventListener("click", () => this.show(id));
		searchField.addEventListener("input", () => profile.search(searchField.value));
		prefersDark.addEventListener("change", () => this.switchTheme(prefersDark.matches));
	}

	listenToKeys() {
		const ids = [...this.views.keys()];
		/** @param {number} step */
		const nextTab = (step) => {
			this.show(ids[(ids.indexOf(this.shown) + step + ids.length) % ids.length], false);
			element(`${this.shown}-tab`).focus();
		};
		onKeys(element("tabs"), { ArrowLeft: () => nextTab(-1), ArrowRight: () => nextTab(1) });
		onKeys(this.searchField, {
			Enter: () => {
				this.show(this.shown);
				this.graph?.nextMatch(1);
			},
			Escape: () => (this.searchField.value ? this.search("") : this.show(this.shown)),
		});
		// The letters below are not for these two.
		for (const taker of [element("search"), element("help")])
			taker.addEventListener("keydown", (event) => isShortcut(event) || event.stopPropagation());
		onKeys(document.documentElement, {
			...Object.fromEntries(ids.map((id, at) => [String(at + 1), () => this.show(id)])),
			"/": () => this.searchField.select(),
			"?": () => this.help.showModal(),
			Escape: () => this.back(),
			t: () => element("lanes").focus(),
			b: () => this.switchSides(),
			d: () => this.switchTheme(),
		});
		addEventListener("keydown", (event) => {
			if (event.key !== "f" || !(event.ctrlKey || event.metaKey) || this.shown === "health") return;
			event.preventDefault();
			this.searchField.select();
		});
	}

	/** The timeline may be pulled open, too. */
	listenToSize() {
		const main = element("panels");
		const sizeOf = () => `${main.clientWidth} ${main.clientHeight}`;
		let size = sizeOf();
		new ResizeObserver(() => {
			if (size !== sizeOf()) this.update();
			size = sizeOf();
		}).observe(main);
	}

	/** The one that is shown, if any. */
	get graph() {
		const view = this.views.get(this.shown);
		return view instanceof GraphView ? view : undefined;
	}

	/** However many events a drag brings, the work is done once for each frame. */
	updateSoon() {
		if (!this.isStale) requestAnimationFrame(() => this.isStale && this.update());
		this.isStale = true;
	}

	update() {
		const { profile } = this;
		this.isStale = false;
		this.timeline?.update();
		this.views.get(this.shown)?.update();
		element("matched").textContent = profile.matches
			? `${profile.share(profile.matches.period(profile.sums))} match`
			: "";
		this.updateTools();
	}

	updateTools() {
		const zoomed = this.graph?.zoomed;
		element("reset").hidden = !this.graph?.wanted.parent;
		element("reset").textContent = this.graph?.subject === undefined ? "Reset zoom" : "Back to all functions";
		element("explain").hidden = !zoomed || !this.isFunction(zoomed.label);
		element("side").hidden = !zoomed || !(this.profile instanceof ComparedProfile);
	}

	/** @param {string} id */
	show(id, takesFocus = true) {
		this.shown = id;
		hideTip();
		for (const each of this.views.keys()) {
			element(each).hidden = each !== id;
			element(`${each}-tab`).setAttribute("aria-selected", String(each === id));
			element(`${each}-tab`).tabIndex = each === id ? 0 : -1;
		}
		this.update();
		if (takesFocus) this.views.get(id)?.focus();
	}

	/** @param {string} text */
	search(text) {
		this.searchField.value = text;
		this.profile.search(text);
	}

	/** Undoes the search, or else the zoom, or else the selection. In the timeline, that comes first. */
	back() {
		const { profile, graph } = this;
		const isNarrowed = profile instanceof TimedProfile && profile.isNarrowed;
		if (isNarrowed && document.activeElement === element("lanes")) this.chooseAll();
		else if (profile.matches) this.search("");
		else if (graph?.wanted.parent) graph.zoom(graph.root);
		else if (isNarrowed) this.chooseAll();
		else graph?.moveTo(undefined);
	}

	chooseAll() {
		if (this.profile instanceof TimedProfile) this.profile.choose(this.profile.samples.everything());
	}

	switchSides() {
		if (!(this.profile instanceof ComparedProfile)) return;
		this.profile.switchSides();
		element("side").setAttribute("aria-pressed", String(this.profile.showsBefore));
	}

	switchTheme(isDark = !this.palette.isDark) {
		setTheme(isDark);
		this.palette = new Palette();
		drawLegend(this.profile, this.palette);
		this.update();
	}

	/** @param {number} label */
	isFunction(label) {
		return this.functions !== undefined && this.profile.labels[label].kind !== "command";
	}

	/** @param {number} label */
	showFunction(label, takesFocus = true) {
		if (!this.isFunction(label)) return;
		if (!this.profile.matches?.byLabel[label]) this.search("");
		this.show("functions", takesFocus);
		this.functions?.table.list.moveTo(label);
	}

	/** @param {number} line */
	showLine(line) {
		this.show("lines");
		if (!this.lines?.table.list.items.includes(line)) this.search("");
		this.update();
		this.lines?.table.list.moveTo(line);
	}

	/** @param {number} label */
	findInGraph(label) {
		this.search(searchFor(this.profile.labels[label].name));
		this.show("flame");
		this.flame.zoom(this.flame.root);
		this.flame.nextMatch(1);
	}

	/** @param {number} label */
	findInverted(label) {
		this.show("inverted");
		this.inverted?.showPathsTo(label);
	}
}

async function start() {
	const status = element("status");
	try {
		const columns = await Columns.load();
		new Page(columns.has("diff") ? new ComparedProfile(columns) : new TimedProfile(columns));
		status.remove();
	} catch (error) {
		status.textContent =
			"DecompressionStream" in window
				? `This page cannot be shown, and may have been cut short: ${error}`
				: "This page needs a browser from 2023 or later.";
		throw error;
	}
}

setTheme(prefersDark.matches);
addEventListener("DOMContentLoaded", start);
