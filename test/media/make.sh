#!/bin/sh
# Writes the videos of test_media.py with FFmpeg: 20 frames, blue with a red top-left corner.
set -eu
cd "$(dirname "$0")"
make() {
    name=$1 size=$2 filter=$3
    shift 3
    ffmpeg -v error -y -f lavfi -i "color=blue:s=128x128:r=10:d=2,drawbox=0:0:64:64:red:fill" \
        -vf "scale=$size,$filter" -bitexact "$@" "$name"
}
hevc="-c:v libx265 -x265-params log-level=none:info=0 -tag:v hvc1"
make hevc.mov 96:64 null $hevc
make hevc_10_bits.mov 96:64 format=yuv420p10le $hevc
for angle in 90 180 270; do
    ffmpeg -v error -y -i hevc.mov -c copy -bitexact -metadata:s:v rotate=$angle turned_$angle.mov
done
make odd_size.webm 97:63 null
make one_frame.mp4 96:64 trim=end_frame=1
make variable_rate.mp4 96:64 "select='lt(n,10)+not(mod(n,3))'" -fps_mode vfr
make variable_rate.mkv 96:64 "select='lt(n,10)+not(mod(n,3))'" -fps_mode vfr
make late_start.ts 96:64 null -output_ts_offset 100 -muxrate 0
make index_first.mp4 96:64 null -g 1 -movflags faststart
make too_wide.mov 16400:2 trim=end_frame=1,setsar=1 -c:v png
