// Growth with log utility and full depreciation. Its exact solution is k = alpha*beta*exp(z)*k(-1)^alpha.
var c k z;
varexo e;
parameters alpha beta rho;
alpha = 0.36;
beta = 0.96;
rho = 0.9;
model;
  1/c = beta*alpha*exp(z(+1))*k^(alpha - 1)/c(+1);
  c + k = exp(z)*k(-1)^alpha;
  z = rho*z(-1) + e;
end;
initval;
  c = 0.4;
  k = 0.2;
end;
shocks;
  var e; stderr 0.01;
end;
