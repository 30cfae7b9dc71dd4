# shellcheck shell=bash
# The releases of tests/releases, and their programs. It needs tools.sh.

newest_release() {
  local number=1
  while [[ -d tests/releases/v$((number + 1)) ]]; do ((number++)); done
  echo "tests/releases/v$number"
}

# need_released_programs TARGET: exports RELEASED_PROGRAMS, which has a folder of programs for each release's commit.
# TARGET is the folder of today's build.
need_released_programs() {
  local file commit
  # shellcheck disable=SC2154
  export RELEASED_PROGRAMS=$cache/releases
  for file in tests/releases/v*/commit; do
    commit=$(<"$file")
    [[ -d $RELEASED_PROGRAMS/$commit ]] || build_release "$commit" "$1"
  done
}

# It builds in a target folder of its own, since Cargo would take one commit's crates for the other's. That starts as a
# copy of today's libraries, so a dependency that has not changed is not compiled again.
build_release() (
  local commit=$1 built=$2/debug programs=(amends-console outbox-relay trips) folder
  git cat-file -e "$commit^{commit}" 2>/dev/null ||
    fail "the slow tests build the release $commit, which this checkout lacks: in a shallow clone, run \`git fetch --unshallow\`"
  say "Building the programs of the release ${commit:0:7}, once, into $RELEASED_PROGRAMS"
  mkdir -p "$RELEASED_PROGRAMS"
  folder=$(mktemp -d "$RELEASED_PROGRAMS/building.XXXXXX")
  trap 'rm -rf "$folder"' EXIT
  mkdir -p "$folder"/{source,programs,target/debug/deps}
  cp -Rp "$built"/{.fingerprint,build} "$folder/target/debug"
  find "$built/deps" -maxdepth 1 \( -name 'lib*' -o -name '*.d' \) -exec sh -c 'cp -p "$@" "$0"' "$folder/target/debug/deps" {} +
  # With -m the sources are newer than all that was copied, so each of the release's own crates is compiled.
  git archive "$commit" | tar -xm -C "$folder/source"
  cd "$folder/source" || exit
  # With an example to build, the dependencies get the features that they have in a build of the tests.
  CARGO_INCREMENTAL=0 cargo build --locked --workspace --target-dir "$folder/target" --examples "${programs[@]/#/--bin=}"
  mv "${programs[@]/#/$folder/target/debug/}" "$folder/programs"
  mv "$folder/programs" "$RELEASED_PROGRAMS/$commit"
)

# write_checksums RELEASE: lists what must never change, for a test to check.
write_checksums() (
  local sum=(sha256sum)
  has sha256sum || sum=(shasum -a 256)
  cd "$1" || exit
  find frozen stored -type f ! -name '.*' -exec "${sum[@]}" {} + | LC_ALL=C sort -k 2 >SHA256SUMS
)
