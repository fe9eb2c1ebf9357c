-- 150,000 customers for each unit of scale.
--   wholestage -f examples/warehouse/customer.sql --param scale=1 -o customer.parquet
SELECT id AS c_custkey,
       'Customer ' || lpad(id, 9, '0') AS c_name,
       uniform(0L, 25L, 11) AS c_nationkey,
       CAST(rand(12) * 11000 - 1000 AS decimal(12, 2)) AS c_acctbal,
       elt(uniform(1, 6, 13), 'cars', 'building', 'furniture', 'machinery', 'household') AS c_mktsegment
FROM range(1, bigint(150000 * :scale) + 1)
