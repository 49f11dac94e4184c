"""Runs stepped programs again on invented CPUs, with a scheduler, a kernel, and incidents by the dice."""

import dataclasses
import random
from collections.abc import Iterator

import perfdata
from pt.code import Block, Kind
from pt.kernel import TEXT, Kernel
from pt.settings import Settings
from pt.sideband import Sideband, Who
from pt.steps import Life, Mapping, Stretch, bits_of, stretches_of
from pt.tracer import EVERYWHERE, Tracer

FIRST_PID = 4000
# TSC ticks between a record and the code before it: more than a decoder's clock can be ahead.
MARGIN = 300


@dataclasses.dataclass(eq=False)
class Task:
    pid: int
    tid: int
    now: int = 0
    name: str = "swapper"
    bits: int = 64
    slide: int = 0
    window: range = EVERYWHERE
    cpu: "Cpu | None" = None
    tracer: Tracer | None = None
    course: Iterator[None] | None = None  # yields whenever the task leaves its CPU
    threads: list["Task"] = dataclasses.field(default_factory=list)
    is_joining: bool = False
    kernel_ip: int = 0
    kernel_stack: list[int] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(eq=False)
class Cpu:
    number: int
    now: int
    idle: Task
    tracer: Tracer | None = None
    has_traced: set[int] = dataclasses.field(default_factory=set)


def choose_filter(life: Life, dice: random.Random) -> Mapping:
    """A part of a file, by its offsets, that is entered and left only by branches."""
    mapping = dice.choice(life[0].mappings)
    blocks = {block for stretch in stretches_of(life) for block in stretch.blocks}
    reached = {block.end for block in blocks} | {ip for block in blocks for ip in block.addresses[1:]}
    starts = sorted({block.addresses[0] for block in blocks if block.kind is not Kind.XEND} - reached)
    calls = {block.target for block in blocks if block.kind is Kind.CALL}
    edges = [address for address in starts if mapping.start < address < mapping.end and address in calls]
    start = dice.choice([mapping.start, *edges[: len(edges) // 3]])
    end = dice.choice([mapping.end, *edges[-1:]])
    return Mapping(start, end, start - mapping.start + mapping.offset, mapping.path)


class Machine:
    def __init__(self, settings: Settings, life: Life, kernel: Kernel) -> None:
        self.settings, self.kernel = settings, kernel
        self.dice = random.Random(settings.seed)
        self.sideband = Sideband(settings)
        self.tracers: list[Tracer] = []
        self.mappings: list[Mapping] = []
        self.pokes: list[int] = []  # their times
        self.truncations = 0
        self.filter = choose_filter(life, self.dice) if settings.filtered else None
        self.counters: dict[Tracer, list[int]] = {}  # those of the two PEBS events
        self.tasks: list[Task] = []
        self.last_tid = FIRST_PID
        self.cpus = [Cpu(number, settings.first_tsc, Task(0, 0)) for number in range(settings.cpus)]
        if settings.kernel:
            self.sideband.map_kernel(len(kernel.text))
        for _ in range(settings.copies):
            task = self.create(Task(FIRST_PID, FIRST_PID, settings.first_tsc, "perf-exec"), False, life)
            self.sideband.name(Who(task.pid, task.tid, task.name))
        while self.tasks:
            cpu = min(self.cpus, key=lambda cpu: cpu.now)
            self.give_turn(cpu, self.dice.choice([task for task in self.tasks if self.can_run(task)]))
        for cpu in self.cpus:
            if cpu.tracer:
                cpu.tracer.stop(cpu.idle.kernel_ip)

    def create(self, parent: Task, is_thread: bool, life: Life) -> Task:
        self.last_tid += 1
        pid = parent.pid if is_thread else self.last_tid
        task = Task(pid, self.last_tid, parent.now + MARGIN, parent.name)
        task.bits, task.slide, task.window = parent.bits, parent.slide, parent.window
        task.kernel_stack = [self.kernel.labels["ret_from_fork"]]
        task.course = self.live(task, life)
        self.tasks.append(task)
        return task

    def note(self, task: Task) -> Who:
        """Lets time pass, for a record that is to come after all that the task has run."""
        task.tracer.flush()
        task.tracer.wait(MARGIN)
        task.now = task.tracer.now
        buffer = task.cpu.number if self.settings.switches else task.tid - FIRST_PID - 1
        return Who(task.pid, task.tid, task.name, task.cpu.number, buffer, task.now)

    # The scheduler

    def can_run(self, task: Task) -> bool:
        return not task.is_joining or not any(thread in self.tasks for thread in task.threads)

    def give_turn(self, cpu: Cpu, task: Task) -> None:
        holder = cpu if self.settings.switches else task
        is_new = not holder.tracer
        if is_new:
            owner = (cpu.number, -1) if self.settings.switches else (-1, task.tid)
            holder.tracer = Tracer(self.settings, self.dice, *owner)
            self.tracers.append(holder.tracer)
        tracer = task.tracer = cpu.idle.tracer = holder.tracer
        task.cpu = cpu.idle.cpu = cpu
        awaited = task.threads if task.is_joining else []
        start = max(other.now for other in (cpu, task, *awaited)) + self.dice.randrange(MARGIN, 3000)
        if not self.settings.system_wide:
            tracer.set_clock(start)
            tracer.is_muted = True
            self.switch(cpu.idle, task)
            self.start_trace(task)
        else:
            if is_new:
                tracer.set_clock(cpu.now)
                tracer.is_muted = True
                self.start_trace(cpu.idle)
            tracer.wait(max(0, start - tracer.now))
            self.switch(cpu.idle, task)
            if tracer.is_muted:
                self.start_trace(task)
        if next(task.course, "ended"):
            self.tasks.remove(task)
        self.switch(task, cpu.idle)
        cpu.now = task.now = tracer.now

    def start_trace(self, task: Task) -> None:
        if task.tid not in task.cpu.has_traced:
            task.cpu.has_traced.add(task.tid)
            self.sideband.start_trace(self.note(task))
        if "pebs" in self.settings.incidents:
            self.counters[task.tracer] = self.dice.sample((0, 1, 2, 3, 32), 2)
            self.sideband.assign_counters(self.note(task), self.counters[task.tracer])
        task.tracer.start(self.note(task).time)
        if self.settings.kernel:
            task.kernel_ip = task.kernel_ip or self.kernel.labels["do_idle"]
            task.tracer.set_mode(64, False)
            task.tracer.arrive(task.kernel_ip)

    def switch(self, old: Task, new: Task) -> None:
        """With the kernel traced, the change shows in the trace, and records need only come near it."""
        tracer = old.tracer
        last = self.walk_kernel(old, leaves=True)
        self.sideband.switch_out(self.note(old), Who(new.pid, new.tid, new.name))
        if last:
            if not self.settings.hides_switch_time or self.dice.random() < 0.5:
                tracer.make_time_known()
            tracer.run(last, last.target)
            new.kernel_ip = new.kernel_stack.pop()
            tracer.running = new.tid
            tracer.run(self.kernel.block_at(last.target, False), new.kernel_ip)
        tracer.running = new.tid
        self.sideband.switch_in(self.note(new), Who(old.pid, old.tid, old.name))
        if self.settings.system_wide:
            tracer.make_time_known()

    # The kernel

    def walk_kernel(self, task: Task, leaves: bool) -> Block | None:
        """Stops before the block that it returns, which goes to another task or to user space."""
        while self.settings.kernel:
            block = self.kernel.block_at(task.kernel_ip, len(self.pokes) % 2 == 1)
            if block.kind is Kind.FAR or block.target == self.kernel.labels["__switch_to"]:
                return block
            following = block.target if block.kind in (Kind.JUMP, Kind.CALL) else block.end
            if block.kind is Kind.CALL:
                task.kernel_stack.append(block.end)
            elif block.kind is Kind.RETURN:
                following = task.kernel_stack.pop()
            elif block.kind is Kind.CONDITIONAL:
                if not leaves if block.target in self.kernel.resumptions else self.dice.random() < 0.5:
                    following = block.target
            task.tracer.run(block, following)
            task.kernel_ip = following
        return None

    def enter_kernel(self, task: Task, entry: str) -> None:
        """The task has just arrived there. It runs nothing until the latest patch is in place."""
        task.kernel_ip, tracer = self.kernel.labels[entry], task.tracer
        if self.settings.kernel and self.dice.random() < 0.05:
            latest = max(*(cpu.now for cpu in self.cpus), *self.pokes[-1:], self.note(task).time) + MARGIN
            patches = self.kernel.patches[:: -1 if len(self.pokes) % 2 else 1]
            self.sideband.poke(self.note(task)._replace(time=latest), self.kernel.site, *patches)
            self.pokes.append(latest)
        if self.pokes and tracer.now < self.pokes[-1] + 100 * MARGIN:
            tracer.wait(max(0, self.pokes[-1] - tracer.now))
            tracer.make_time_known()
        if not self.settings.kernel:
            tracer.wait(self.dice.randrange(50, 1500))

    def leave_kernel(self, task: Task, address: int) -> None:
        tracer = task.tracer
        tracer.window = task.window
        if last := self.walk_kernel(task, leaves=False):
            if len(last.addresses) == 1:
                tracer.note_iret(last.addresses[0])
            tracer.execute(last)
        tracer.set_mode(task.bits, True)
        tracer.arrive(address)

    def serve(self, task: Task, stretch: Stretch) -> None:
        if stretch.is_exec:
            path = stretch.mappings[0].path
            is_movable = stretch.mappings[0].start >> 32
            task.name, task.bits = path.rpartition("/")[2], bits_of(path)
            task.slide = -self.dice.getrandbits(28) << 12 if is_movable and self.settings.seed else 0
            task.window = range(0) if self.filter else EVERYWHERE
            self.sideband.name(self.note(task), perfdata.BY_EXEC)
        for mapping in stretch.mappings:
            mapping = mapping._replace(start=mapping.start + task.slide, end=mapping.end + task.slide)
            self.mappings.append(mapping)
            self.sideband.map(self.note(task), mapping)
            if self.filter and self.filter.path == mapping.path:
                task.window = range(self.filter.start + task.slide, self.filter.end + task.slide)
        for is_thread, life in stretch.children:
            parent = self.note(task)
            child = self.create(task, is_thread, life)
            self.sideband.fork(parent, child.pid, child.tid)
            task.threads += [child] * is_thread
        if stretch.mappings:
            task.tracer.make_time_known()

    # A task's life

    def live(self, task: Task, life: Life) -> Iterator[None]:
        for stretch in life:
            if stretch.mappings:
                yield from self.join_threads(task)
            self.serve(task, stretch)
            moved = {block: block.moved(task.slide) for block in set(stretch.blocks)} if task.slide else {}
            blocks = [moved[block] for block in stretch.blocks] if moved else stretch.blocks
            self.leave_kernel(task, blocks[0].addresses[0])
            yield from self.run(task, blocks)
            self.enter_kernel(task, "entry_SYSCALL_64")
        yield from self.join_threads(task)
        self.sideband.exit(self.note(task))

    def join_threads(self, task: Task) -> Iterator[None]:
        if task.threads:
            task.is_joining = True
            yield
            task.is_joining, task.threads = False, []

    def run(self, task: Task, blocks: list[Block]) -> Iterator[None]:
        """The last block ends in a system call."""
        index, next_incident, in_transaction = 0, self.distance(), False
        entry = self.kernel.labels["entry_SYSCALL_64"]
        while index < len(blocks):
            block = blocks[index]
            if in_transaction and self.dice.random() < 0.1:
                index = next(n for n in range(index, len(blocks)) if blocks[n].kind is Kind.XEND) + 1
                task.tracer.abort(block.addresses[0], blocks[index].addresses[0])
                in_transaction = False
                continue
            if index >= next_incident and not in_transaction and self.settings.incidents:
                next_incident = index + 1 + self.distance()
                incident = self.dice.choice(self.settings.incidents)
                if incident == "overflow":
                    index = self.overflow(task, blocks, index)
                    continue
                if count := self.dice.randrange(len(block.addresses)):
                    head, block = block.split(count)
                    task.tracer.run(head, head.end)
                yield from self.undergo(task, incident, block.addresses[0])
            index += 1
            if index < len(blocks):
                task.tracer.run(block, blocks[index].addresses[0])
            else:
                task.tracer.execute(block)
                task.tracer.set_mode(64, False)
                task.tracer.arrive(entry)
            in_transaction = block.kind is Kind.XBEGIN or in_transaction and block.kind is not Kind.XEND

    def distance(self) -> int:
        return int(self.dice.expovariate(1 / self.settings.incident_distance))

    def overflow(self, task: Task, blocks: list[Block], index: int) -> int:
        """Returns the index of the first block that is not lost."""
        if not task.tracer.is_on or not task.tracer.is_placed:
            return index
        lost = index + self.dice.randrange(1, 30)
        end = next((n for n in range(index, min(lost, len(blocks))) if blocks[n].kind is Kind.XBEGIN), lost)
        end = min(end, len(blocks) - self.settings.kernel)
        task.tracer.overflow(20 * (end - index), blocks[end].addresses[0] if end < len(blocks) else TEXT)
        return end

    def undergo(self, task: Task, incident: str, address: int) -> Iterator[None]:
        tracer = task.tracer
        if incident == "frequency":
            tracer.change_frequency()
        elif incident == "sleep":
            tracer.sleep(address)
        elif incident == "pebs":
            counters = self.counters[tracer]
            counters = self.dice.sample(counters, self.dice.choice((1, 1, 2)))
            tracer.pebs(address, sum(1 << counter for counter in counters))
        else:
            tracer.interrupt(address, self.kernel.labels["common_interrupt"])
            self.enter_kernel(task, "common_interrupt")
            if incident == "preemption":
                yield
            elif tracer.is_muted:
                self.start_trace(task)
            elif incident == "truncation" and not self.settings.kernel:
                self.sideband.truncate(self.note(task), len(tracer.data))
                tracer.is_muted = True
                self.truncations += 1
            self.leave_kernel(task, address)
