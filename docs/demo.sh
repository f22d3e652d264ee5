#!/bin/sh
# A short tour in a scratch home, which is deleted afterwards. `make demo` runs it.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export VECMEM_HOME="$scratch/home"
cd "$scratch"

run() {
    printf '\n$ vecmem'
    for word in "$@"; do
        case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
    vecmem "$@"
}

run store "Staging listens on port 8080." --id staging-port
run store "Nightly database backups run at 02:30 UTC and are kept for 35 days." --id backups
run store "Use pnpm in web/, never npm or yarn. #keep_forever" --id pnpm
run store "배포는 금요일 오후에 하지 않는다." --id no-friday
run recall "how long do we retain DB snapshots?" --limit 1
run recall "can I npm install a chart library?" --limit 1 --explain
run recall "배포를 언제 해?" --limit 1
run recall "how do I boil an egg?" --limit 1
run store "Staging moved to port 9090." --id new-port
run recall "which port does staging use?" --limit 2
run status
