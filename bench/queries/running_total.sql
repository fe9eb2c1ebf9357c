SELECT max(total) AS largest
FROM (SELECT sum(o_totalprice) OVER (PARTITION BY o_custkey ORDER BY o_orderkey) AS total FROM orders) AS totals
