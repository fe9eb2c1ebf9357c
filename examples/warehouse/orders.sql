-- 1,500,000 orders for each unit of scale. Their keys are sparse, and a third of the customers have none.
--   wholestage -f examples/warehouse/orders.sql --param scale=1 -o orders.parquet
SELECT id * 4 + 1 AS o_orderkey,
       uniform(0L, bigint(50000 * :scale), 41) * 3 + uniform(1, 3, 42) AS o_custkey,
       CAST(900 + rand(43) * 500000 AS decimal(12, 2)) AS o_totalprice,
       date_add(DATE'2018-01-01', int(pmod(xxhash64(id), 2400))) AS o_orderdate,
       elt(uniform(1, 6, 44), 'urgent', 'high', 'medium', 'low', 'none') AS o_orderpriority
FROM range(bigint(1500000 * :scale))
