# The fuzz targets: one program for each NAME_fuzz.c.
