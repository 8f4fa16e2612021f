# shellcheck shell=bash
# Makes and enters the conda-forge environments. Sourced from the project's root.

environments=${VARVE_ENV:-$PWD/.env}

# Downloads micromamba from its makers and checks it against their published checksum.
fetch_micromamba() {
  local target=$1 platform
  case $(uname -sm) in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    *) echo "dev: Varve builds on Linux, x86-64 or Arm64; this is $(uname -sm)" >&2 && return 1 ;;
  esac
  local url=https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform
  echo "dev: fetching micromamba" >&2
  mkdir -p "$(dirname "$target")"
  local published
  if ! curl -fsSL "$url" -o "$target.part" || ! published=$(curl -fsSL "$url.sha256"); then
    echo "dev: cannot download micromamba; put micromamba, mamba or conda on PATH" >&2
    return 1
  fi
  echo "${published%% *}  $target.part" | sha256sum --check --quiet >&2 || return 1
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

package_manager() {
  local own=$environments/bin/micromamba name
  for name in micromamba mamba conda "$own"; do
    command -v "$name" && return
  done
  fetch_micromamba "$own" && echo "$own"
}

# make_environment PREFIX FILE COMMAND...: makes it anew if FILE has changed, or if it has been moved,
# which a conda environment does not survive. COMMAND is the package manager's, for that kind of file.
make_environment() {
  local prefix=$1 file=$2 manager made_at=$1
  [[ ! -f $prefix/.made-at ]] || made_at=$(<"$prefix/.made-at")
  cmp -s "$file" "$prefix/.made-from" && [[ $made_at -ef $prefix ]] && return
  manager=$(package_manager)
  echo "dev: making the environment $prefix" >&2
  rm -rf "$prefix"
  "$manager" "${@:3}" --quiet --yes --prefix "$prefix" --file "$file" >&2
  echo "$prefix" >"$prefix/.made-at"
  cp "$file" "$prefix/.made-from"
}

# use_environment NAME FILE: puts it first on PATH.
use_environment() {
  make_environment "$environments/$1" "$2" env create
  export PATH=$environments/$1/bin:$PATH
}
