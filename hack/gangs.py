#!/usr/bin/env python3
"""Writes 348 days of gangs of 8 to 128 nodes, at 90% of 400 nodes, as a trace for berth replay.

usage: gangs.py SEED [SPARES [TOPOLOGY [SEGMENT_SIZE]]]

With a segment size, each gang is a whole number of segments, and the topology is that of each segment.
"""
import random
import sys

DAY = 86400
seed, spares, topology, segment = (sys.argv[1:] + ["", "", ""])[:4]
random.seed(int(seed))
print("submit,duration,gpus,spares,segmentSize," + ("segmentTopology" if segment else "topology"))
now, step = 0, int(segment or 1)
while now < 348 * DAY:
    nodes, duration = step * max(round(8 * 16 ** random.random() / step), 1), random.uniform(0.5, 3.5) * DAY
    print(f"{now:.0f},{duration:.0f},{8 * nodes},{spares},{segment},{topology}")
    now += random.expovariate(1) * nodes * duration / (0.9 * 400)
