#!/usr/bin/env python3
"""Writes 348 days of gangs of 8 to 128 nodes, at 90% of 400 nodes, as a trace for berth replay.

usage: gangs.py SEED [SPARES [TOPOLOGY]]
"""
import random
import sys

DAY = 86400
seed, spares, topology = (sys.argv[1:] + ["", ""])[:3]
random.seed(int(seed))
print("submit,duration,gpus,spares,topology")
now = 0
while now < 348 * DAY:
    nodes, duration = round(8 * 16 ** random.random()), random.uniform(0.5, 3.5) * DAY
    print(f"{now:.0f},{duration:.0f},{8 * nodes},{spares},{topology}")
    now += random.expovariate(1) * nodes * duration / (0.9 * 400)
