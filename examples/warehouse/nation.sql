-- Five nations in each region.
--   wholestage -f examples/warehouse/nation.sql --param scale=1 -o nation.parquet
SELECT id AS n_nationkey, 'Nation ' || char(65 + id) AS n_name, id % 5 AS n_regionkey
FROM range(25)
