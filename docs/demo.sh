#!/bin/sh
# A short tour in a scratch home, which is deleted afterwards. `make demo` runs it.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export VECMEM_HOME="$scratch/home"
mkdir -p "$scratch/shop/notes"
cd "$scratch/shop"

say() { printf '\n# %s\n' "$1"; }
run() {
    printf '\n$ vecmem'
    for word in "$@"; do
        case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
    vecmem "$@"
}

cat > notes/runbook.md <<'END'
# Releasing

1. Tag the commit, and push the tag.
2. Wait for the wheels, and then run `make publish`.

# Backups

Nightly database backups run at 02:30 UTC and are kept for 35 days.

To restore one, stop the workers first. Always restore into a new database.
END
cat > chat.jsonl <<'END'
{"thread": "slow-build", "speaker": "user", "text": "Why is the release build so slow?"}
{"thread": "slow-build", "speaker": "assistant", "text": "Link-time optimisation takes nine of its eleven minutes. I set it to thin."}
END
cat > stale.csv <<'END'
text
The office printer is on the third floor.
Lunch orders close at eleven.
END
vecmem project link shop > /dev/null

say "Remember: one note at a time, or whole files and conversations."
run store "Staging listens on port 8080." --id staging-port
run store "Use pnpm in web/, never npm or yarn." --id pnpm --cue "npm install"
run store "배포는 금요일 오후에 하지 않는다." --id no-friday
run import notes chat.jsonl

say "Recall goes by meaning and by keyword, and says when it has nothing."
run recall "how long do we retain DB snapshots?" --limit 1
run recall "배포를 언제 해?" --limit 1
run recall "how do I boil an egg?" --limit 1
run thread slow-build

say "An agent gets a note with the prompt or the command that needs it. You can see what it was told."
run hot-context --session demo --prompt "which port does staging listen on?"
run hot-context --session demo --command "npm install chart.js"
run injections

say "A change of mind is noticed, and you settle it."
run store "Staging moved to port 9090." --id new-port
run supersede staging-port new-port

say "A bad import is taken back."
run import stale.csv
run undo --yes
run list --limit 4
run status

if [ -n "${BROWSE:-}" ]; then
    vecmem browse
else
    say "vecmem browse has all of this on one screen. To try it on these notes: make demo BROWSE=1"
fi
