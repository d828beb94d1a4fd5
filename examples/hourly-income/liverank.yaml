timezone: Asia/Shanghai
boards:
  income:
    rank: room
    points: {gift: 1}
    windows: [hour, day]
    public: true
