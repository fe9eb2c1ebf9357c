SELECT count(*) AS order_count
FROM (SELECT l_orderkey, sum(l_extendedprice) AS total FROM lineitem GROUP BY l_orderkey) AS totals
WHERE total > 300000
