name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init  # Reaps the children of the processes that tests kill.
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install -y ca-certificates curl git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && .ci/run
