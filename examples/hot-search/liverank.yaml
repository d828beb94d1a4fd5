limits:
  one-search: {types: [search], by: [user, topic], events: 1, per: hour}
boards:
  topics:  {rank: topic, points: {search: {each: 1}}, windows: [1h/1m, day], public: true}
  surging: {rank: topic, points: {search: {each: 1}}, growth: true, windows: [1h/5m], public: true}
