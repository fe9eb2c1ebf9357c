-- 10,000 suppliers for each unit of scale.
--   wholestage -f examples/warehouse/supplier.sql --param scale=1 -o supplier.parquet
SELECT id AS s_suppkey,
       'Supplier ' || lpad(id, 9, '0') AS s_name,
       uniform(0L, 25L, 1) AS s_nationkey,
       CAST(rand(2) * 11000 - 1000 AS decimal(12, 2)) AS s_acctbal
FROM range(1, bigint(10000 * :scale) + 1)
