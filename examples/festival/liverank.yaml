timezone: Asia/Shanghai
boards:
  festival:
    rank: room
    points: {gift: 1}
    campaign: {start: 2025-01-28 00:00, end: 2025-02-04 00:00}
    windows: [all, day]
    rewards:
      all: {1: gold, 2-3: silver}
      day: {1: daily-star}
