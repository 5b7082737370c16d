# shellcheck shell=bash
# Changes to a temporary directory. Writes 24 distinct frames to in/, and the output of one pipeline to single/.
set -euo pipefail
farm_script=$(realpath "$1")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
unset "${!SLURM_@}" # The test may itself run in a Slurm job.

fail() {
  echo "failed: $1" >&2
  exit 1
}

# wait_until COMMAND...
wait_until() {
  for _ in {1..600}; do
    if "$@"; then return; fi
    sleep 0.1
  done
  tail -n 20 ./*.log || true
  fail "timeout after 60 s waiting for $*"
}

has_matching_path() { compgen -G "$1" >/dev/null; }

# expect_failure EXPECTED_MESSAGE ARGUMENT...: the script's standard error is left in the file `message`.
expect_failure() {
  if "$farm_script" "${@:2}" 2>message; then fail "the script accepted the arguments ${*:2}"; fi
  expect_message "$1"
}

expect_message() { grep -F -- "$1" message || fail "expected '$1', got: $(cat message)"; }

# expect_frames DIRECTORY: fails unless DIRECTORY has exactly the files of single/.
expect_frames() {
  rmdir "$1/.partial"
  diff -r single "$1"
}

pipeline=(pngdec ! cudaj2kenc max-frame-bytes=3000)
mkdir in single
gst-launch-1.0 -q videotestsrc num-buffers=24 horizontal-speed=3 ! video/x-raw,format=RGB,width=160,height=90 \
  ! pngenc ! multifilesink index=1001 location=in/%04d.png
gst-launch-1.0 -q multifilesrc index=1001 location=in/%04d.png ! "${pipeline[@]}" \
  ! multifilesink index=1001 location=single/%06d.j2c
[ "$(cksum single/* | cut -d ' ' -f 1 | sort -u | wc -l)" = 24 ] || fail "single/ has duplicate frames"
