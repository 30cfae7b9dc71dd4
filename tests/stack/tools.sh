# shellcheck shell=bash
# Finds the programs that ./dev needs. What is missing comes from conda-forge into a cache folder,
# which works the same on Linux and macOS, as root or not, and changes nothing else on the machine.

# Postgres refuses to run as root, and the user that it runs as instead cannot enter root's home.
if ((UID == 0)); then cache=/var/cache/amends; else cache=${XDG_CACHE_HOME:-$HOME/.cache}/amends; fi
cache=${AMENDS_DEV_CACHE:-$cache}
# shellcheck disable=SC2034
scratch=/var/tmp

say() { printf '==> %s\n' "$*" >&2; }
fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}
has() { command -v "$1" >/dev/null 2>&1; }

need_micromamba() {
  has micromamba && return
  PATH=$PATH:$cache/micromamba/bin
  has micromamba && return
  local platform
  case $(uname -sm) in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    "Darwin x86_64") platform=osx-64 ;;
    "Darwin arm64") platform=osx-arm64 ;;
    *) fail "there is no micromamba for $(uname -sm): install $1 yourself, and run this again" ;;
  esac
  say "Fetching micromamba, to install $1 with"
  mkdir -p "$cache/micromamba/bin"
  curl --fail --location --progress-bar --output "$cache/micromamba/download" \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform" ||
    fail "cannot fetch micromamba: install it or $1 yourself, and run this again"
  install -m 755 "$cache/micromamba/download" "$cache/micromamba/bin/micromamba"
}

# fetch NAME PACKAGE...: installs the packages as the tool NAME, once, and puts them first on PATH.
fetch() {
  local folder=$cache/$1
  shift
  if [[ ! -f $folder/.complete ]]; then
    need_micromamba "$*"
    say "Installing $* into $folder"
    rm -rf "$folder"
    MAMBA_ROOT_PREFIX=$cache/packages micromamba create --yes --prefix "$folder" \
      --override-channels --channel conda-forge "$@" >&2
    touch "$folder/.complete"
  fi
  export PATH=$folder/bin:$PATH
}

# librdkafka is built from source, against OpenSSL and zlib.
need_compilers() {
  has cargo || PATH=$PATH:$HOME/.cargo/bin
  has cargo || fail "Rust is missing: see https://rustup.rs"
  has make || fetch make make
  if ! has cc || ! has c++; then fetch compilers c-compiler cxx-compiler; fi
  if ! pkg-config --exists openssl zlib 2>/dev/null; then
    fetch libraries openssl zlib pkg-config
    local prefix=$cache/libraries
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig OPENSSL_DIR=$prefix
    export CFLAGS="-I$prefix/include ${CFLAGS:-}" LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib ${LDFLAGS:-}"
    export RUSTFLAGS="-C link-arg=-Wl,-rpath,$prefix/lib ${RUSTFLAGS:-}"
    export RUSTDOCFLAGS="-C link-arg=-Wl,-rpath,$prefix/lib ${RUSTDOCFLAGS:-}"
  fi
}

postgres_is_recent() { [[ $("$1/postgres" --version 2>/dev/null) =~ \)\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 15)); }

# Puts Postgres's server programs on PATH. Debian and Homebrew keep them off it.
need_postgres() {
  local folder
  for folder in "$(dirname "$(command -v postgres || true)")" /usr/lib/postgresql/*/bin /usr/pgsql-*/bin \
    /opt/homebrew/opt/postgresql@*/bin /usr/local/opt/postgresql@*/bin; do
    if postgres_is_recent "$folder"; then
      export PATH=$folder:$PATH
      return
    fi
  done
  fetch postgres 'postgresql>=15'
}

java_is_recent() { [[ $(java -version 2>&1) =~ version\ \"([0-9]+) ]] && ((BASH_REMATCH[1] >= 17)); }

# Exports KAFKA_JARS, a folder with the broker as Apache publishes it.
need_kafka() {
  if ! java_is_recent; then
    fetch java 'openjdk>=17'
    export JAVA_HOME=$cache/java/lib/jvm
  fi
  export KAFKA_JARS=$cache/kafka
  cmp -s tests/stack/kafka.xml "$KAFKA_JARS/.complete" && return
  has mvn || fetch maven maven
  say "Fetching Apache Kafka's jars into $KAFKA_JARS, about 50 MB"
  rm -rf "$KAFKA_JARS"
  mkdir -p "$KAFKA_JARS"
  cp tests/stack/kafka.xml "$KAFKA_JARS/pom.xml"
  mvn --batch-mode --file "$KAFKA_JARS/pom.xml" "-Dmaven.repo.local=$cache/maven-repository" \
    dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=. |
    awk '/^.INFO. Downloaded.*\.jar/ { printf "."; fflush() } /ERROR/ { print } END { print "" }' >&2
  mv "$KAFKA_JARS/pom.xml" "$KAFKA_JARS/.complete"
}

# Exports PYTHON, which has the packages of tests/python/requirements.txt.
need_python() {
  local folder=$cache/python-packages wanted=tests/python/requirements.txt
  export PYTHON=$folder/bin/python
  cmp -s "$wanted" "$folder/.complete" && return
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || fetch python 'python>=3.11'
  say "Installing Python's packages into $folder"
  python3 -m venv --clear "$folder"
  "$PYTHON" -m pip install --quiet --disable-pip-version-check --requirement "$wanted" >&2
  cp "$wanted" "$folder/.complete"
}

# Exports NODE, and ASYNCAPI_PARSER for it to require.
need_asyncapi_parser() {
  local folder=$cache/asyncapi-parser
  has npm || fetch node nodejs
  NODE=$(command -v node)
  export NODE ASYNCAPI_PARSER=$folder/node_modules/@asyncapi/parser
  [[ -f $folder/.complete ]] && return
  say "Installing AsyncAPI's parser into $folder"
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel error @asyncapi/parser@3.6.6 >&2
  touch "$folder/.complete"
}

# Exports DOCKER_COMPOSE. Reading a compose file needs no Docker engine.
need_docker_compose() {
  has docker-compose || fetch docker-compose docker-compose
  DOCKER_COMPOSE=$(command -v docker-compose)
  export DOCKER_COMPOSE
}

# need_packaged PACKAGE PATH: a program that conda-forge lacks, from the system's packages. Debian's has it at PATH.
need_packaged() {
  local program=${2##*/}
  export PATH=$PATH:/usr/sbin:$cache/$program/bin
  has "$program" && return
  say "Installing $program"
  if has brew; then
    brew install "$1" >&2
  elif has apt-get; then
    unpack "$program" "$1" >&2
    wrap "$program" "$2"
  else
    fail "$program is missing: install $1 with this system's package manager, and run this again"
  fi
}

# Exports CHROMIUM, and puts its driver on PATH. conda-forge has neither.
need_chromium() {
  local folder=$cache/chromium
  export PATH=$PATH:$folder/bin
  if ! has chromedriver; then
    say "Installing Chromium and its driver, about 200 MB"
    if has brew; then
      brew install --cask google-chrome chromedriver >&2
    elif has apt-get && unpack chromium chromium chromium-driver fonts-inter fonts-dejavu-core >&2; then
      printf '<fontconfig><dir>%s</dir><cachedir>%s</cachedir>%s%s</fontconfig>\n' "$folder/files/usr/share/fonts" \
        "$folder/fonts" "<dir>/usr/share/fonts</dir>" "$(prefer system-ui Inter)$(prefer monospace 'DejaVu Sans Mono')" \
        >"$folder/fonts.conf"
      wrap chromium usr/lib/chromium/chromium "FONTCONFIG_FILE=$folder/fonts.conf"
      wrap chromium usr/bin/chromedriver
    fi
  fi
  CHROMIUM=${CHROMIUM:-$(command -v chromium google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" | head -n 1)}
  export CHROMIUM
  if [[ -z $CHROMIUM ]] || ! has chromedriver; then
    fail "Chromium or chromedriver is missing: install both with this system's package manager, and run this again"
  fi
}

prefer() { printf '<alias><family>%s</family><prefer><family>%s</family></prefer></alias>' "$@"; }

# unpack NAME PACKAGE...: unpacks Debian's packages, and those of their dependencies that this machine lacks,
# into the cache. Installing them would need root, and could start a service.
unpack() {
  local folder=$cache/$1 package
  shift
  rm -rf "$folder"
  mkdir -p "$folder"/{bin,debs/partial,lists/partial}
  local apt=(apt-get -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o "Dir::Cache::Archives=$folder/debs"
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" install --yes --download-only --no-install-recommends "$@" || return
  for package in "$folder"/debs/*.deb; do dpkg-deb --extract "$package" "$folder/files" || return; done
  rm -rf "$folder"/{debs,lists,*.bin}
}

# wrap NAME PROGRAM [VARIABLE=VALUE...]: makes a script that runs an unpacked program with its unpacked libraries.
wrap() {
  local files=$cache/$1/files script=$cache/$1/bin/${2##*/} libraries
  [[ -x $files/$2 ]] || fail "this system's packages have no $2: install $1 yourself, and run this again"
  libraries=$(find "$files" -name '*.so*' -path '*-linux-gnu/*' -exec dirname {} + | sort -u | paste -sd: -)
  printf '#!/bin/sh\nexec env %s"$@"\n' "$(printf '%q ' "LD_LIBRARY_PATH=$libraries" "${@:3}" "$files/$2")" >"$script"
  chmod +x "$script"
}

# For the tests that shift a worker's clock, or a Postgres's.
need_faketime() {
  [[ $(uname) == Linux ]] || return 0
  fetch faketime libfaketime
  export FAKETIME_LIBRARY=$cache/faketime/lib/faketime/libfaketimeMT.so.1
}
