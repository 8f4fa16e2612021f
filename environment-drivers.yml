# Drivers for PostgreSQL that need an older Python or libpq than the other test tools have.
name: varve-drivers
channels:
  - conda-forge
dependencies:
  - python 3.10.*
  - adbc-driver-postgresql
  - asyncpg
  - pyarrow
  - importlib_resources
