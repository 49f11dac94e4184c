"""Makes a long trace from a short one: its tasks run their programs again and again, and time goes on."""

import perfdata
from pt import sideband
from pt.code import Kind
from pt.machine import MARGIN, Machine
from pt.packets import TIP
from pt.steps import Life


def repeat(machine: Machine, laps: int) -> None:
    """The truth stays that of one lap."""
    settings = machine.settings
    # After so many ticks the MTC packets repeat, so that only the TSC and TMA packets need to change.
    period = settings.crystal[0] << settings.mtc_period + 8
    length = max(cpu.now for cpu in machine.cpus) - settings.first_tsc + MARGIN
    length += -length % period
    shifts = range(length, laps * length, length)

    records = machine.sideband.records
    records[:] = [record for record in records if record.type != sideband.EXIT]
    switches = [record for record in records if record.type == sideband.SWITCH_CPU_WIDE]
    records += [r._replace(who=r.who._replace(time=r.who.time + shift)) for shift in shifts for r in switches]
    for tracer in machine.tracers:
        lap, places = bytearray(tracer.data), tracer.places[::16]
        for shift in shifts:
            for offset, time in tracer.stamps:
                stamp = tracer.stamp_of(time + shift)
                lap[offset : offset + len(stamp)] = stamp
            base = len(tracer.data)
            tracer.places += [p._replace(time=p.time + shift, offset=p.offset + base) for p in places]
            tracer.data += lap
        tracer.set_clock(settings.first_tsc + laps * length)


def end_in_mismatch(machine: Machine, life: Life) -> None:
    """Gives a conditional branch a TIP at the end of each buffer. Only walking the code shows the error."""
    block = next(block for block in life[-1].blocks if block.kind is Kind.CONDITIONAL)
    task = next(record.who for record in machine.sideband.records if record.type == perfdata.MMAP2)
    for tracer in machine.tracers:
        who = task._replace(cpu=tracer.cpu, buffer=tracer.cpu, time=tracer.now)
        machine.sideband.start_trace(who)
        tracer.start(tracer.now + MARGIN)
        tracer.set_mode(64, True)
        tracer.arrive(block.addresses[-1])
        tracer.put(tracer.ip(TIP, None))
