"""Makes Intel PT recordings of stepped programs, without the hardware. See README.md."""
