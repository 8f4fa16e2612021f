# What builds the conda package. The compiler and the libraries are in recipe.yaml.
name: varve-package
channels:
  - conda-forge
dependencies:
  - rattler-build 0.63.*
