# Test servers, independent readers, benchmark peers and linters.
name: varve-test
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - pytest
  - pytest-xdist
  - python-duckdb 1.5.1
  - polars 1.44.2
  - deltalake 1.5.0
  - pyarrow
  - pandas
  - pip
  - setuptools >=77
  - luigi
  - pyspark 4.1.2
  - openjdk 17.*
  - minio-server 2025.01.20.14.49.07
  - moto 5.1.22
  - flask
  - flask-cors
  - boto3
  - psutil
  - postgresql
  - openssh
  - openpyxl
  - xlsxwriter
  - psycopg 3.3.3
  - sqlalchemy
  - selenium
  - firefox
  - geckodriver
  - jsonschema
  - libjemalloc
  - clang-tools 22.1.0
  - clang-format 22.1.0
  - ruff
  - mypy
  - shellcheck
