// A program that is never run.
struct Tally(u64);

impl Tally {
    #[inline(always)]
    fn middle(&mut self, value: u64) -> u64 {
        self.0 = self.0.rotate_left(5) ^ unsafe { std::ptr::read_volatile(&value) };
        self.0
    }

    #[inline(never)]
    fn gather(&mut self, count: u64) -> u64 {
        (0..count).map(|i| self.middle(i)).filter(|v| v % 3 != 0).sum()
    }
}

fn main() {
    std::process::exit(Tally(1).gather(std::process::id() as u64) as i32)
}
