# Makes a Debian root that holds hipcc. Run as root: ROOT SUITES PACKAGES LIBRARIES [MIRROR]
# The root is of the first suite. HIP comes from whichever suite has its newest version.
set -eu
root=$1 suites=$2 packages=$3 libraries=$4 mirror=${5:-http://deb.debian.org/debian}
base=${suites%% *}
export DEBIAN_FRONTEND=noninteractive LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
unset TMPDIR

echo "Unpacking Debian $base"
debootstrap --variant=minbase --include=ca-certificates "$base" "$root" "$mirror" >"$root.log" 2>&1 ||
    { tail "$root.log"; exit 1; }
cp -L /etc/resolv.conf /etc/hosts "$root/etc/"
apt-config dump | grep -i '^Acquire::https\?::Proxy' >"$root/etc/apt/apt.conf.d/proxy" || true
# The index of unstable is valid for a week, and a caching mirror's can be older. Its signature is
# still checked.
for suite in $suites; do
    echo "deb [check-valid-until=no] $mirror $suite main"
done >"$root/etc/apt/sources.list"

echo "Installing hipcc from $suites"
chroot "$root" sh -euc '
    install() { apt-get -q -y -o Dpkg::Options::=--force-unsafe-io install --no-install-recommends "$@"; }
    apt-get -q update
    install g++ $1
    printf "Package: *\nPin: release a=experimental\nPin-Priority: 500\n" >/etc/apt/preferences.d/newest
    install hipcc libamdhip64-dev
    [ -n "$2" ] || { apt-get clean; exit 0; }
    install hipify-perl "libomp-$(ls -d /usr/lib/llvm-*/bin/clang++ | tr -cd "0-9\n" | sort -n | tail -n 1)-dev"
    apt-get clean

    # Only the newer releases have these, and each hip* library names its own shared object.
    depends() { apt-cache depends --important "$@" | awk "/Depends:/ {print \$2}"; }
    runtime=$(depends libamdhip64-dev | grep "^libamdhip64-[0-9]")
    wanted=$2
    [ "${runtime##*-}" -lt 7 ] || wanted="$wanted libhipblaslt-dev libmiopen-dev"
    wanted="$wanted $(depends $2 | grep -E "^(libhip[a-z]+[0-9]+|libhipblas-common-dev|libroctx64-[0-9]+)$" | sort -u)"
    cd "$(mktemp -d)"
    apt-get -q -o APT::Sandbox::User=root download $wanted
    for package in *.deb; do dpkg -x "$package" / && rm "$package"; done
' sh "$packages" "$libraries" >>"$root.log" 2>&1 || { tail "$root.log"; exit 1; }

# Its owner can then delete the cache without root.
chown -hR "${SUDO_UID:-0}:${SUDO_GID:-0}" "$root" "$root.log"
