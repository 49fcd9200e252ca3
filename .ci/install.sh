# `install PACKAGE...` gets those Debian packages, unless they are there already.
install() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local as_root=()
    [ $EUID = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update --quiet
    "${as_root[@]}" apt-get install --quiet --yes --no-install-recommends "$@"
}
